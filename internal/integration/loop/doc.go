// Package loop holds the tests of package binder that need a provider's SDK.
package loop
