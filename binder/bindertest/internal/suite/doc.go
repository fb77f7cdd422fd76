// Package suite holds the tests of package bindertest. Some use the providers' SDKs, which
// a program that imports bindertest would have to download if the tests were beside it.
package suite
