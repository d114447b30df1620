// Package model holds a Promela model of the ownership protocol, and tests that
// check it with spin. It must not know the product's code: it checks the rules,
// and other tests check that the code follows them.
package model
