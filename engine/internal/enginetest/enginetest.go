// Package enginetest starts engines for the tests of the engine's parts.
package enginetest

import (
	"math/rand/v2"
	"strings"
	"time"

	"github.com/ttlsim/ttlsim/engine"
	"github.com/ttlsim/ttlsim/engine/config"
	"github.com/ttlsim/ttlsim/engine/profile"
)

// A Server is an engine with one class.
type Server struct {
	*engine.Engine
	DB0    *engine.DB
	Class  engine.Class
	Rounds []engine.Round
	Quiet  bool // keep no rounds
}

// New starts a release. Each setting is a line of redis.conf.
func New(release string, settings ...string) *Server {
	p, _, err := profile.Find(release)
	if err != nil {
		panic(err)
	}
	return Of(engine.Options{Profile: p}, settings...)
}

// Of is New with options. Its class is sampled, if they give a scale.
func Of(o engine.Options, settings ...string) *Server {
	s := &Server{}
	o.Config, o.Rand, o.Start = config.Default(&o.Profile), rand.New(rand.NewPCG(1, 1)), 20_000*24*time.Hour
	for _, line := range settings {
		name, value, _ := strings.Cut(line, " ")
		if setting, _ := config.Find(name); line != "" && setting.Set(&o.Config, value) != nil {
			panic(line)
		}
	}
	o.OnRound = func(r engine.Round) {
		if !s.Quiet {
			s.Rounds = append(s.Rounds, r)
		}
	}
	s.Engine = engine.New(o)
	s.DB0, s.Class = s.DB(0), s.AddClass(true)
	return s
}

// Wait lets time pass.
func (s *Server) Wait(d time.Duration) { s.AdvanceTo(s.Time() + d) }

// Key returns key number n.
func (s *Server) Key(n uint64) engine.Key { return s.Numbered(s.Class, n) }

// Load adds small string keys to a database, as if long ago.
func (s *Server) Load(db, keys int, ttl time.Duration) {
	shape, first := s.StringShape(s.Class, 10, profile.Text{Len: 1}), s.Stats().CreatedKeys
	for n := range uint64(keys) {
		s.DB(db).Set(s.Key(uint64(first)+n), shape, s.Now()+engine.MillisAt(ttl))
	}
	s.Settle()
}

// LoadHashes is Load for hashes, in database 0.
func (s *Server) LoadHashes(keys, fields int, keyDeadline, fieldDeadline engine.Millis) {
	shape, first := s.MemberShape(profile.Hash, profile.Text{Len: 10}, profile.Text{Len: 8}), s.Stats().CreatedKeys
	for key := range uint64(keys) {
		c := s.DB0.NewCollection(s.Key(uint64(first)+key), profile.Hash, engine.Label{Len: 8}, keyDeadline)
		for field := range uint64(fields) {
			c.Put(s.NumberedMember(field), shape, fieldDeadline)
		}
		c.Done()
	}
	s.Settle()
}
