package cli

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ttlsim/ttlsim/engine/config"
	"github.com/ttlsim/ttlsim/engine/profile"
	"github.com/ttlsim/ttlsim/model"
)

// A parsedFlag reads its value as a scenario file would, so that 010 is ten and 1k a thousand.
type parsedFlag[T any] struct {
	value *T
	kind  string
	text  string
	parse func(string) (T, error)
}

var _ pflag.Value = (*parsedFlag[int])(nil)

func (f *parsedFlag[T]) String() string { return f.text }
func (f *parsedFlag[T]) Type() string   { return f.kind }
func (f *parsedFlag[T]) Set(text string) (err error) {
	f.text = text
	*f.value, err = f.parse(text)
	return err
}

// addFlag adds a flag. With an empty default, the value stays zero unless the flag is given.
func addFlag[T any](c *cobra.Command, value *T, name, kind, byDefault, usage string, parse func(string) (T, error)) {
	f := &parsedFlag[T]{value: value, kind: kind, parse: parse}
	if byDefault != "" {
		if err := f.Set(byDefault); err != nil {
			panic(err)
		}
	}
	c.Flags().Var(f, name, usage)
}

func countBetween[T int | int64](least, most T) func(string) (T, error) {
	return func(text string) (T, error) {
		n, err := model.ParseCount(text)
		if err == nil && (n < int64(least) || n > int64(most)) {
			err = fmt.Errorf("use %d to %d", least, most)
		}
		return T(n), err
	}
}

func addSeed(c *cobra.Command, seed *uint64) {
	addFlag(c, seed, "seed", "number", "1", "the same seed gives the same result", func(text string) (uint64, error) {
		n, err := strconv.ParseUint(text, 10, 64)
		if err != nil {
			return 0, errors.New("use a whole number from 0 up")
		}
		return n, nil
	})
}

func parseSpan(text string) (time.Duration, error) {
	d, err := config.ParseDuration(text)
	if err == nil && d > model.MaxDuration {
		err = fmt.Errorf("use at most %s", model.FormatDuration(model.MaxDuration))
	}
	return d.Truncate(time.Millisecond), err
}

func addChoice[T ~string](c *cobra.Command, value *T, name, usage string, choices ...string) {
	addFlag(c, value, name, strings.Join(choices, "|"), choices[0], usage, func(text string) (T, error) {
		if text = strings.ToLower(text); !slices.Contains(choices, text) {
			return "", errors.New(model.Suggest(text, choices))
		}
		return T(text), nil
	})
	complete(c, name, choices)
}

func complete(c *cobra.Command, flag string, choices []string) {
	// This fails only for a flag that does not exist or already has completions.
	_ = c.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp))
}

var serverUsage = "`release` to imitate: " + strings.Join(profile.Names(), ", ")

// splitList splits at the commas that are outside brackets, so that values may be YAML.
func splitList(texts ...string) []string {
	var items []string
	for _, text := range texts {
		depth, start := 0, 0
		for i, r := range text + "," {
			switch {
			case r == '[' || r == '{':
				depth++
			case r == ']' || r == '}':
				depth--
			case r == ',' && (depth <= 0 || i == len(text)):
				items, start = append(items, strings.TrimSpace(text[start:i])), i+1
			}
		}
	}
	return items
}

// explainFlagError offers the flag that was probably meant.
func explainFlagError(c *cobra.Command, err error) error {
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok {
		return err
	}
	var names []string
	c.Flags().VisitAll(func(f *pflag.Flag) { names = append(names, "--"+f.Name) })
	return fmt.Errorf("%w; %s", err, model.Suggest("--"+unknown.GetSpecifiedName(), names))
}
