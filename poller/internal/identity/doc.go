// Package identity decides which entries of a document are new. It makes their
// keys, matches those against a feed's [Memory], and gives each a verdict.
//
// It reads no clock and does no I/O. It may import packed, weburl and store's types.
package identity
