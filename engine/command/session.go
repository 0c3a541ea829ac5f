// Package command is the server's command table. It resolves names and parses arguments, then
// calls the same engine operations as the simulator.
package command

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/ttlsim/ttlsim/engine"
)

// A Server is an engine that answers commands. Like the engine, it is not safe for concurrent use.
type Server struct {
	// Interrupted, if set, is asked now and then during a long command whether to give up.
	Interrupted func() bool

	e        *engine.Engine
	class    engine.Class
	rng      *rand.Rand
	commands map[string]*command
	used     map[*command]bool
	started  time.Duration

	sessions, opened, executed int64
}

// NewServer starts an empty server.
func NewServer(o engine.Options) *Server {
	e := engine.New(o)
	e.SetClients(0)
	return serverOn(e, e.AddClass(false), o.Rand, table())
}

// DataSession returns a session on an engine that the caller drives. It has only the commands that
// read or change keys, and its keys are of the class given.
func DataSession(e *engine.Engine, class engine.Class, rng *rand.Rand) *Session {
	flushes := slices.DeleteFunc(serverCommands(), func(c command) bool { return !strings.HasPrefix(c.name, "flush") })
	return &Session{Server: serverOn(e, class, rng, append(dataCommands(), flushes...)), Protocol: 2}
}

func serverOn(e *engine.Engine, class engine.Class, rng *rand.Rand, commands []command) *Server {
	s := &Server{e: e, class: class, rng: rng, started: e.Time(), commands: map[string]*command{}, used: map[*command]bool{}}
	for _, c := range commands {
		if e.Profile().Dialect.Has(c.name) {
			s.commands[c.name], s.commands[strings.ToUpper(c.name)] = &c, &c
		}
	}
	return s
}

// Engine returns the engine behind the server.
func (s *Server) Engine() *engine.Engine { return s.e }

// Has reports whether there is a command of that name, in any letter case.
func (s *Server) Has(name string) bool { return s.find(name) != nil }

func (s *Server) find(name string) *command {
	if c := s.commands[name]; c != nil {
		return c
	}
	return s.commands[strings.ToLower(name)]
}

// Names returns the name of every command, in upper case.
func (s *Server) Names() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.commands)), func(name string) bool { return name != strings.ToUpper(name) })
}

// A command is one row of the table.
type command struct {
	name  string
	words int // with its name; if negative, at least that many
	flags flags
	run   func(*call) Reply
}

type flags uint8

const (
	grows     flags = 1 << iota // refused when memory is full
	immediate                   // not queued by MULTI
)

func table() []command {
	return slices.Concat(connectionCommands(), transactionCommands(), serverCommands(), simulatorCommands(), dataCommands())
}

func dataCommands() []command {
	return slices.Concat(
		keyCommands(), expireCommands(), scanCommands(), stringCommands(),
		hashCommands(), setCommands(), memberTTLCommands(), sortedSetCommands())
}

// A Session is one client's connection.
type Session struct {
	*Server
	Protocol int  // 2 or 3
	DB       int  // selected
	Quit     bool // the client has asked to close

	id          int64
	name        string
	transaction *transaction // nil outside MULTI
	watched     []watch
	call        call
}

// Open adds a client.
func (s *Server) Open() *Session {
	s.sessions++
	s.opened++
	s.e.SetClients(int(s.sessions))
	return &Session{Server: s, Protocol: 2, id: s.opened}
}

// Close removes the client.
func (s *Session) Close() {
	s.sessions--
	s.e.SetClients(int(s.sessions))
}

// InTransaction reports whether commands are being queued.
func (s *Session) InTransaction() bool { return s.transaction != nil }

const outOfMemory = "OOM command not allowed when used memory > 'maxmemory'."

// Do runs one command. Its words must not be empty, and are not used after it returns.
func (s *Session) Do(words []string) Reply {
	c := s.find(words[0])
	var refusal string
	switch {
	case c == nil:
		refusal = s.unknownCommand(words)
	case len(words) < -c.words || c.words > 0 && len(words) != c.words:
		refusal = wrongArity(c.name)
	case !s.e.MakeRoom() && (c.flags&grows != 0 || s.transaction != nil && c.flags&immediate == 0):
		refusal = outOfMemory
	case s.transaction != nil && c.flags&immediate == 0:
		s.transaction.queue = append(s.transaction.queue, queued{c, slices.Clone(words)})
		return status("QUEUED")
	default:
		return s.run(c, words)
	}
	if s.transaction != nil {
		s.transaction.doomed = true
	}
	return Failure(refusal)
}

func (s *Session) run(c *command, words []string) Reply {
	if !s.used[c] {
		s.used[c] = true
		s.e.AddBaseMemory(s.e.Profile().CommandBytes)
	}
	s.executed++
	s.call = call{Session: s, name: c.name, args: words[1:], db: s.e.DB(s.DB)}
	reply := c.run(&s.call)
	if s.call.failure != "" {
		reply = Failure(s.call.failure)
	}
	s.call = call{}
	return reply
}

func wrongArity(name string) string {
	return "ERR wrong number of arguments for '" + name + "' command"
}

func (s *Session) unknownCommand(words []string) string {
	quote, separator := "'", " "
	if s.e.Profile().Dialect.BacktickErrors {
		quote, separator = "`", ", "
	}
	args := ""
	for _, word := range words[1:] {
		if room := 128 - len(args); room > 0 {
			args += quote + word[:min(len(word), room)] + quote + separator
		}
	}
	text := fmt.Sprintf("ERR unknown command %s%.128s%s", quote, words[0], quote)
	if args == "" && s.e.Profile().Dialect.FreeKeywordOrder {
		return text
	}
	return text + ", with args beginning with: " + args
}
