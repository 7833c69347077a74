package admin

import (
	"bytes"
	"testing"
)

func TestOnlyTheSecretUnseals(t *testing.T) {
	plain := []byte("whsec_shown-once")
	sealed := seal("token", plain)
	if bytes.Contains(sealed, plain) || bytes.Equal(sealed, seal("token", plain)) {
		t.Error("the sealed data gives its contents away")
	}
	if got, err := unseal("token", sealed); err != nil || !bytes.Equal(got, plain) {
		t.Errorf("opened %q, %v", got, err)
	}
	if _, err := unseal("other", sealed); err == nil {
		t.Error("another secret opened it")
	}
	if _, err := unseal("token", sealed[:4]); err == nil {
		t.Error("a part of it opened")
	}
}
