// Package web serves the playground.
package web

import (
	"bytes"
	"context"
	"embed"
	"encoding/json/v2"
	"errors"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/ttlsim/ttlsim/engine/profile"
	"github.com/ttlsim/ttlsim/model"
	"github.com/ttlsim/ttlsim/model/examples"
)

//go:embed page
var page embed.FS

// Limits on one request. The command line has none of these.
const (
	maxRequestBytes = 64 << 10
	maxTime         = 20 * time.Second
	maxAtOnce       = 2
)

// Serve serves the playground until ctx is done.
func Serve(ctx context.Context, listener net.Listener) error {
	server := &http.Server{
		Handler: Handler(), ReadTimeout: maxTime, WriteTimeout: 2 * maxTime, IdleTimeout: time.Minute,
		BaseContext: func(net.Listener) context.Context { return ctx },
	}
	defer context.AfterFunc(ctx, func() { server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// Handler returns the playground's pages and API.
func Handler() http.Handler {
	static, _ := fs.Sub(page, "page") // it is embedded
	p, mux := &playground{turns: make(chan struct{}, maxAtOnce)}, http.NewServeMux()
	mux.Handle("GET /", http.FileServerFS(static))
	mux.HandleFunc("GET /api/choices", func(w http.ResponseWriter, _ *http.Request) {
		_ = json.MarshalWrite(w, choices{examples.All(), profile.Names()}) // the page may have gone
	})
	for path, answer := range map[string]answer{"run": p.run, "film": filmOf, "scenario": scenarioFile, "csv": samplesFile, "report": reportFile} {
		mux.Handle("POST /api/"+path, p.limited(answer))
	}
	return ownPagesOnly(http.NewCrossOriginProtection().Handler(mux))
}

type choices struct {
	Examples []examples.Example `json:"examples"`
	Servers  []string           `json:"servers"`
}

// ownPagesOnly turns away a site that has pointed its own name at this machine, or frames the page.
func ownPagesOnly(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if host := (&url.URL{Host: r.Host}).Hostname(); host != "127.0.0.1" && host != "localhost" {
			http.Error(w, "the playground answers only at 127.0.0.1 or localhost", http.StatusForbidden)
			return
		}
		w.Header().Set("Content-Security-Policy", "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'; base-uri 'none'; form-action 'none'")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		next.ServeHTTP(w, r)
	})
}

// An answer writes the reply to a page's state.
type answer func(context.Context, *state, io.Writer) error

// A problem is the reply to a state that cannot be simulated.
type problem struct {
	Error string `json:"error"`
	Line  int    `json:"line,omitzero"` // of the scenario
}

// limited bounds a request. One that the page supersedes is cancelled with its connection.
func (p *playground) limited(answer answer) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), maxTime)
		defer cancel()
		var reply bytes.Buffer
		var s state
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxRequestBytes))
		if err != nil {
			err = errors.New("the playground takes scenarios up to 64 KiB; use ttlsim run for this one")
		} else if err = json.Unmarshal(body, &s); err == nil {
			select {
			case p.turns <- struct{}{}:
				defer func() { <-p.turns }()
				err = answer(ctx, &s, &reply)
			case <-ctx.Done():
				err = ctx.Err()
			}
		}
		w.Header().Set("Content-Type", "application/octet-stream")
		if err != nil {
			// A mistake in a scenario is an ordinary answer: a failing status would log an error at each keystroke.
			w.Header().Set("Content-Type", "application/problem+json")
			reply.Reset()
			_ = json.MarshalWrite(&reply, problemOf(err)) // a buffer takes anything
		}
		_, _ = reply.WriteTo(w) // the page may have gone
	}
}

func problemOf(err error) problem {
	if errors.Is(err, context.DeadlineExceeded) {
		return problem{Error: "this takes too long for the playground; download the scenario and use ttlsim run"}
	}
	if e, ok := errors.AsType[*model.InputError](err); ok {
		line, _ := strconv.Atoi(strings.TrimPrefix(e.Where, documentName+":"))
		if line > 0 || e.Where == documentName {
			return problem{e.Problem, line}
		}
	}
	return problem{Error: err.Error()}
}
