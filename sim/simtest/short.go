//go:build !long

package simtest

const long = false
