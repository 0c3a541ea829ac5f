//go:build !long

package simtest

// Lengthy says whether go test was given -tags long.
const Lengthy = false
