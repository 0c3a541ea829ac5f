package model

import (
	"errors"
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/ttlsim/ttlsim/model/internal/yamldoc"
)

// An InputError is a fault in something that the user gave, and says how to mend it.
type InputError struct {
	Where   string // "file:line", a flag, or empty
	Problem string
	Cause   error // may be nil
}

func (e *InputError) Unwrap() error { return e.Cause }

func (e *InputError) Error() string {
	if e.Where == "" {
		return e.Problem
	}
	return e.Where + ": " + e.Problem
}

// Errorf returns an InputError.
func Errorf(where, format string, args ...any) error {
	return &InputError{Where: where, Problem: fmt.Sprintf(format, args...)}
}

func asInputError(err error) error {
	if e, ok := errors.AsType[*yamldoc.Error](err); ok {
		return &InputError{Where: e.Where, Problem: e.Problem}
	}
	return err
}

// Suggest returns "did you mean ...?" if one of the choices is close to word, or else lists them.
func Suggest(word string, choices []string) string {
	best, nearest := "", len(word)/3+2
	for _, choice := range choices {
		if len(word) > 64 {
			break
		}
		d := levenshtein.ComputeDistance(strings.ToLower(word), strings.ToLower(choice))
		if len(word) > 3 && strings.Contains(choice, word) {
			d = min(d, 2)
		}
		if d < nearest && d < len(choice) {
			best, nearest = choice, d
		}
	}
	if best != "" {
		return fmt.Sprintf("did you mean %q?", best)
	}
	return "use one of " + strings.Join(choices, ", ")
}
