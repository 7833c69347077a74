//go:build !long

package long

// Enabled reports whether the long runs are asked for.
var Enabled = false
