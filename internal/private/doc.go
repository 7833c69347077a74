// Package private names what feedlatch's own packages need of store, poller and
// notifier beyond their public API. Each of the three has a method Internal that
// returns its interface from here. None of it is promised to other programs.
//
// Of feedlatch it imports only store/model and lib.
package private
