package model

import "testing"

func TestParseDeliveryID(t *testing.T) {
	for _, good := range []string{" EVT_3_918\n", "evt_3_918_to_925"} {
		if id, err := ParseDeliveryID(good); err != nil || id != (DeliveryID{Webhook: 3, Event: 918}) {
			t.Errorf("%q: got %v, %v", good, id, err)
		}
	}
	for _, bad := range []string{"", "918", "evt_3", "evt_3_918x", "evt_3_9_1"} {
		if _, err := ParseDeliveryID(bad); err == nil {
			t.Errorf("%q was accepted", bad)
		}
	}
}
