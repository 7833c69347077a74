// Prints the cases on standard input that the manual's Go verifier accepts.
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"os"

	"receiver/webhook"
)

func main() {
	var cases []struct {
		Name, Secret, Header string
		Body                 []byte
		Batch                bool
	}
	if err := json.NewDecoder(os.Stdin).Decode(&cases); err != nil {
		log.Fatal(err)
	}
	for _, c := range cases {
		verify := webhook.Verify
		if c.Batch {
			verify = webhook.VerifyBatch
		}
		if verify(c.Secret, c.Header, c.Body) {
			fmt.Println(c.Name)
		}
	}
}
