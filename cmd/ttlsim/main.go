// Command ttlsim simulates key and member expiry in Redis and Valkey.
package main

import (
	"os"

	"github.com/ttlsim/ttlsim/cmd/cli"
)

func main() { os.Exit(cli.Main()) }
