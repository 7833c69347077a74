// Package simulation tests the whole daemon while it is being used. It draws a
// sequence of operations from a seed, plays it on a simulated clock and network,
// and compares all that publishers, receivers and users see with a plain model.
//
// It knows the daemon as its users do, by the configuration file and the REST
// API, and so imports none of poller, notifier and admin.
package simulation
