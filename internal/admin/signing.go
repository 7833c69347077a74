package admin

import (
	"time"

	"github.com/feedlatch/feedlatch/internal/wire"
)

// RotationWarning says what rotating w's secret now would break, or returns "".
func RotationWarning(w wire.Webhook) string {
	if !w.Signed() || w.OldSecretUntil.IsZero() {
		return ""
	}
	return "The secret from before the last rotation was to sign until " + stamp(w.OldSecretUntil.Time) +
		". Rotating again stops it at once, so a receiver that still uses it refuses every delivery."
}

// rotationWarnings says what the owner must know after a rotation.
func rotationWarnings(before, after wire.Webhook) (warnings []string) {
	if warning := RotationWarning(before); warning != "" {
		warnings = append(warnings, warning)
	}
	if after.SingleSignature() && after.OldSecretUntil.After(time.Now()) {
		warnings = append(warnings, "Do not change the receiver yet. The format "+after.Format+" has one signature, and only the old secret signs until "+
			stamp(after.OldSecretUntil.Time)+". Change it then, or have it accept both.")
	}
	return warnings
}

// formatWarnings is for a webhook that begins to be signed, with a secret that
// its owner had no reason to keep.
func formatWarnings(before, after wire.Webhook) []string {
	if before.Signed() || !after.Signed() {
		return nil
	}
	return []string{"Its requests are signed from now on. To get a secret for the receiver, rotate it with an overlap of 0."}
}
