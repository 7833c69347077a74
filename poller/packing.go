package poller

import (
	"encoding/binary"
	"errors"
)

var (
	errDamaged = errors.New("the stored data is damaged")
	errNewer   = errors.New("this feed was last polled by a newer feedlatch; upgrade this one")
)

func appendHash(b []byte, h hash) []byte {
	return binary.LittleEndian.AppendUint64(b, uint64(h))[:len(b)+hashSize]
}

func appendString(b []byte, s string) []byte {
	return append(binary.AppendVarint(b, int64(len(s))), s...)
}

// An unpacker reads stored bytes. After an error it returns zero values.
type unpacker struct {
	rest []byte
	err  error
}

// unpack checks the version byte that stored data starts with.
func unpack(data []byte, format byte) unpacker {
	switch {
	case len(data) == 0 || data[0] == 0:
		return unpacker{err: errDamaged}
	case data[0] > format:
		return unpacker{err: errNewer}
	}
	return unpacker{rest: data[1:]}
}

func (u *unpacker) fail() {
	if u.rest = nil; u.err == nil {
		u.err = errDamaged
	}
}

func (u *unpacker) int() int64 {
	n, size := binary.Varint(u.rest)
	if size <= 0 {
		u.fail()
		return 0
	}
	u.rest = u.rest[size:]
	return n
}

// count reads how many things follow, each of at least size bytes.
func (u *unpacker) count(size int) int {
	n := u.int()
	if n < 0 || n > int64(len(u.rest)/size) {
		u.fail()
		return 0
	}
	return int(n)
}

func (u *unpacker) hash() hash {
	b := u.rest
	if len(b) < hashSize {
		u.fail()
		return 0
	}
	u.rest = b[hashSize:]
	return hash(binary.LittleEndian.Uint32(b)) | hash(binary.LittleEndian.Uint16(b[4:]))<<32
}

func (u *unpacker) string() string {
	n := u.count(1)
	s := string(u.rest[:n])
	u.rest = u.rest[n:]
	return s
}
