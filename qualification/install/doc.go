// Package install tests what is shipped: dist/, the packages in a clean Debian, and the files in deploy/.
// It knows the product only as an operator does.
package install
