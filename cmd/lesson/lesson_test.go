package lesson_test

import (
	"strings"
	"testing"

	"github.com/ttlsim/ttlsim/cmd/lesson"
	"github.com/ttlsim/ttlsim/sim/simtest"
)

func TestTheLessonAnswersTheLearnersGuess(t *testing.T) {
	l, text := lesson.Lesson{Seed: 1, Guess: new(93)}, ""
	for section, err := range l.Steps(t.Context()) {
		if text += simtest.Must(section, err).Text(); strings.Contains(text, "93") {
			return
		}
	}
	t.Error("no step mentions it:", text)
}
