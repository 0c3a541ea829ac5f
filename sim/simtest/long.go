//go:build long

package simtest

const long = true
