package send

import (
	"fmt"
	"regexp"

	"github.com/feedlatch/feedlatch/internal/lib/mailurl"
)

// Relays use the same few codes for any trouble, so the text of a reply must tell the cause.
var (
	saysSlowDown = regexp.MustCompile(`(?i)throttl|\brate\b|limit|quota|too (many|quickly|fast)|busy`)
	saysTooLarge = regexp.MustCompile(`(?i)^5\.(3\.4|2\.3)\b|too (large|big|long)|message size`)
	saysQuota    = regexp.MustCompile(`(?i)^5\.(4\.5|2\.2)\b|quota|\brate\b|(daily|hourly|monthly|sending|relay) limit`)
	saysAccount  = regexp.MustCompile(`(?i)^5\.1\.|account|sender|send ?as|outbound|verif|authori[sz]|authenticat|permission|access denied`)
	saysContent  = regexp.MustCompile(`(?i)^5\.6\.|content|\bspam\b|virus|malware|phish`)

	// quotedAddresses may hold any of the words above.
	quotedAddresses = regexp.MustCompile(`\S*[@/]\S*`)
)

// ofRefusal returns the outcome of a relay's reply that is no success.
func ofRefusal(at step, code int, reply string) Outcome {
	kind := kindOfRefusal(at, code, quotedAddresses.ReplaceAllString(reply, ""))
	o := failure(kind, mailurl.Refused+fmt.Sprintf("%s: %d %s", at, code, reply))
	o.Attempt.Code, o.Attempt.Reply = code, reply
	return o
}

// kindOfRefusal reads 4xx as "later" and 5xx as "no". The steps before the message
// are the same for all of a webhook's mail, so a refusal in them holds for all.
// Many relays check the account only after the message, so a message is given up
// only if the reply blames its size or content.
func kindOfRefusal(at step, code int, words string) Kind {
	const closing, needsLogin, noRoom = 421, 530, 552
	later := code < 500
	switch {
	case later && saysSlowDown.MatchString(words):
		return Throttled
	case later && at == stepMessage && code != closing:
		return Errored
	case later, code == noRoom && at == stepRecipient: // RFC 5321, 4.5.3.1.10
		return Unavailable
	case at == stepMessage && saysTooLarge.MatchString(words):
		return Rejected
	case at != stepLogin && saysQuota.MatchString(words):
		return OverQuota
	case at != stepMessage, code == needsLogin, saysAccount.MatchString(words):
		return Gone
	case code == noRoom, saysContent.MatchString(words):
		return Rejected
	}
	// Retries will show whether it was this message or all.
	return Unavailable
}
