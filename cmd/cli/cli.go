// Package cli is the ttlsim command line.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/ttlsim/ttlsim/model"
	"github.com/ttlsim/ttlsim/plots/report"
)

// Main runs the command that os.Args names, and returns its exit code.
func Main() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	context.AfterFunc(ctx, stop) // a second Ctrl-C ends the process at once

	// The heap is mostly tables without pointers, which are cheap to collect and large to double.
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(25)
		// Never touched, this takes no memory, but keeps a small heap from being collected often.
		defer runtime.KeepAlive(make([]byte, 64<<20))
	}

	started := false
	root := newRoot()
	root.PersistentPreRun = func(*cobra.Command, []string) { started = true }
	command, err := root.ExecuteContextC(ctx)
	_, badInput := errors.AsType[*model.InputError](err)
	switch {
	case err == nil:
		return 0
	case errors.Is(err, context.Canceled):
		note("interrupted")
		return 1
	case !started:
		note("%s\nRun \"%s --help\" for usage.", strings.TrimSpace(strings.ReplaceAll(err.Error(), "\t", "  ")), command.CommandPath())
		return 2
	}
	if note("%v", err); badInput {
		return 2
	}
	return 1
}

func newRoot() *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:   "ttlsim",
		Short: "Simulate key and member expiry in Redis and Valkey",
		Long: `ttlsim simulates key and member expiry in Redis and Valkey, version by version.
It shows what a server cannot: how much memory is dead (past its deadline but still stored),
how long reclaiming it takes, and when maxmemory is reached.`,
		Example:       "  ttlsim run needle --out out\n  ttlsim examples otp > mine.yaml",
		Version:       version(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetFlagErrorFunc(explainFlagError)
	root.AddCommand(runCommand(), curveCommand(), sweepCommand(), adviseCommand(), importCommand(), replayCommand(),
		validateCommand(), shellCommand(), serveCommand(), lessonCommand(), webCommand(), examplesCommand())
	return root
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && strings.HasPrefix(info.Main.Version, "v") {
		return info.Main.Version
	}
	return "devel"
}

// note tells the user something beside the results.
func note(format string, args ...any) {
	fmt.Fprintln(os.Stderr, "ttlsim: "+report.Printable(fmt.Sprintf(format, args...)))
}

// needs checks for a number of arguments, and says what they should be.
func needs(least, most int, what string) cobra.PositionalArgs {
	return func(c *cobra.Command, args []string) error {
		switch {
		case len(args) < least:
			return fmt.Errorf("%s needs %s", c.Name(), what)
		case len(args) > most:
			return fmt.Errorf("%s takes %s; %q is one too many", c.Name(), what, args[most])
		}
		return nil
	}
}

func noArguments() cobra.PositionalArgs { return needs(0, 0, "only flags") }
