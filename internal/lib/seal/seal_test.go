package seal

import (
	"bytes"
	"testing"
)

func TestOnlyTheSecretOpens(t *testing.T) {
	plain := []byte("whsec_shown-once")
	sealed := Seal("token", plain)
	if bytes.Contains(sealed, plain) || bytes.Equal(sealed, Seal("token", plain)) {
		t.Error("the sealed data gives its contents away")
	}
	if got, err := Open("token", sealed); err != nil || !bytes.Equal(got, plain) {
		t.Errorf("opened %q, %v", got, err)
	}
	if _, err := Open("other", sealed); err == nil {
		t.Error("another secret opened it")
	}
	if _, err := Open("token", sealed[:4]); err == nil {
		t.Error("a part of it opened")
	}
}
