package bolt

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
)

// Every value in the file, an empty one too, ends with a CRC-32C of its key and
// itself. bbolt checks only its first two pages, so without it a flipped bit
// would be believed: a memory that no longer matches announces old posts.

const checksumSize = crc32.Size

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func checksum(k, v []byte) uint32 {
	return crc32.Update(crc32.Checksum(k, castagnoli), castagnoli, v)
}

// withChecksum returns what is stored for v under k.
func withChecksum(k, v []byte) []byte {
	stored := make([]byte, 0, len(v)+checksumSize)
	stored = append(stored, v...)
	return binary.BigEndian.AppendUint32(stored, checksum(k, v))
}

// verified undoes withChecksum, or finds damage.
func verified(b bucket, k, stored []byte) []byte {
	size := len(stored) - checksumSize
	if size < 0 || binary.BigEndian.Uint32(stored[size:]) != checksum(k, stored[:size]) {
		foundDamage(fmt.Sprintf("a record in %s does not match its checksum", bucketNames[b]))
	}
	return stored[:size:size]
}
