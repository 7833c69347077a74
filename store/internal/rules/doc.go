// Package rules has the store's decisions as pure functions: no database, no
// clock and no state. A backend locks, loads, calls them and writes what they
// return, so every backend behaves alike.
//
// Of feedlatch it imports only model, private and internal/lib.
package rules
