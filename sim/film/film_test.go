package film_test

import (
	"slices"
	"testing"

	"github.com/ttlsim/ttlsim/model/modeltest"
	"github.com/ttlsim/ttlsim/sim/film"
)

func TestAFilmShowsEachDeadKeyBeingFound(t *testing.T) {
	f := film.New(modeltest.Scenario(t, "needle"), 0.05, 1)
	expired, examined := 0, map[int]bool{}
	for _, frame := range f.Frames {
		expired += frame.Expired
		for _, cell := range frame.Examined {
			examined[cell] = true
		}
	}
	if len(f.Dead) != 50 || expired != 50 || slices.ContainsFunc(f.Dead, func(cell int) bool { return !examined[cell] }) {
		t.Errorf("%d are dead, and %d expire", len(f.Dead), expired)
	}
}
