package trace

import (
	"bytes"
	"errors"
	"math"
	"regexp"

	"github.com/ttlsim/ttlsim/engine"
	"github.com/ttlsim/ttlsim/engine/command"
	"github.com/ttlsim/ttlsim/model"
)

// A monitor reads the output of MONITOR: seconds.micros [db client] "COMMAND" "argument" ...
type monitor struct{}

var monitorStart = regexp.MustCompile(`^\+?\d+\.\d+\s+\[\d+\s`)

func monitorFormat(line []byte) parser {
	if !monitorStart.Match(line) {
		return nil
	}
	return monitor{}
}

func (monitor) has() (times, ttls bool) { return true, true }

var errMonitorLine = errors.New(`expected a time, [db client] and a command in quotes`)

func (monitor) parse(line []byte, r *Request) (bool, error) {
	if line = bytes.TrimPrefix(line, []byte("+")); bytes.EqualFold(line, []byte("OK")) || string(line) == "^C" {
		return false, nil
	}
	clock, rest, _ := bytes.Cut(line, []byte("["))
	client, words, found := bytes.Cut(rest, []byte(`"`))
	db, _, _ := bytes.Cut(client, []byte(" "))
	at, isTime := seconds(clock)
	number, isNumber := whole(db)
	if !found || !isTime || !isNumber || number > math.MaxUint16 {
		return false, errMonitorLine
	}
	if at < 365*model.Day || at > engine.LatestTime-2*model.MaxDuration {
		return false, errors.New("the time is not in Unix seconds")
	}
	var err error
	r.At, r.DB, r.Op, r.ValueLen = at, uint16(number), Command, int32(len(words))
	if r.Words, err = command.Split(string(rest[len(client):])); err != nil {
		return false, errors.New("a quote is not closed, as when a capture is cut off")
	}
	return true, nil
}
