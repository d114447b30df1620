// Package throttle owns what a stranger can make a node spend: who a client is
// behind proxies, how often it may fail to authenticate, and how many
// connections are kept before they have. It must not know what a credential is
// or where one is stored.
//
// Nothing here refuses a valid credential, even from an address that floods.
package throttle
