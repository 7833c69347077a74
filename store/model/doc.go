// Package model has the types that feedlatch's parts exchange: users, feeds,
// events, webhooks and deliveries.
//
// It imports nothing but the standard library. The JSON tags are the stored format.
package model
