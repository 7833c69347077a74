package admin

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/sha256"
)

// seal encrypts plain under a secret that only a client holds, so that the database
// can keep what it must not reveal. The secret must be random, not a password.
func seal(secret string, plain []byte) []byte { return newCipher(secret).Seal(nil, nil, plain, nil) }

// unseal decrypts what [seal] made. It fails for another secret, or altered data.
func unseal(secret string, sealed []byte) ([]byte, error) {
	return newCipher(secret).Open(nil, nil, sealed, nil)
}

// newCipher derives its key, so that a stored hash of the secret is not the key.
func newCipher(secret string) cipher.AEAD {
	key := must(hkdf.Key(sha256.New, []byte(secret), nil, "feedlatch seal", 32))
	return must(cipher.NewGCMWithRandomNonce(must(aes.NewCipher(key))))
}

// must is for calls that fail only for a key of the wrong length.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
