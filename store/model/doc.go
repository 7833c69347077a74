// Package model has the types that feedlatch's parts exchange: users, feeds,
// events, webhooks and deliveries. Package store repeats each name, so a program
// needs to import this one only to do without the database.
//
// It imports nothing but the standard library. The JSON tags are the stored format.
package model
