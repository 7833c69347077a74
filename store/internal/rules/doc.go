// Package rules has the store's decisions as pure functions: no database, no
// clock and no state. The store or a backend locks, loads, calls them and writes
// what they return, so both backends behave alike.
package rules
