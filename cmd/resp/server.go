// Package resp serves the command table over RESP2, RESP3 and inline commands.
package resp

import (
	"context"
	"errors"
	"io"
	"net"
	"strings"
	"sync"
	"time"

	"github.com/ttlsim/ttlsim/engine/command"
)

// A client that lets this much pile up unread is disconnected.
const maxPendingBytes = 1 << 30

type server struct {
	mu       sync.Mutex
	commands *command.Server
	speed    float64
	lastSeen time.Time // when the clock last followed the wall
}

// Serve answers connections until ctx is done. Virtual time runs at speed times wall time; at 0 it
// moves only with CLOCK ADVANCE.
func Serve(ctx context.Context, listener net.Listener, commands *command.Server, speed float64) error {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	defer running.Wait()
	defer cancel()
	defer listener.Close()
	context.AfterFunc(ctx, func() { listener.Close() })
	commands.Interrupted = func() bool { return ctx.Err() != nil }
	s := &server{commands: commands, speed: speed, lastSeen: time.Now()}
	if speed > 0 {
		running.Go(func() { s.keepTime(ctx) })
	}
	for {
		conn, err := listener.Accept()
		switch {
		case ctx.Err() != nil:
			return nil
		case errors.Is(err, net.ErrClosed):
			return err
		case err != nil:
			time.Sleep(50 * time.Millisecond) // out of file descriptors, until a client leaves
		default:
			running.Go(func() { s.talk(ctx, conn) })
		}
	}
}

func (s *server) keepTime(ctx context.Context) {
	for ctx.Err() == nil {
		s.mu.Lock()
		s.followWall()
		s.mu.Unlock()
		time.Sleep(20 * time.Millisecond)
	}
}

// followWall moves the clock on by the wall time passed. Where simulating cannot keep up with the
// speed, the clock falls behind and clients are still served.
func (s *server) followWall() {
	now := time.Now()
	owed := time.Duration(min(float64(now.Sub(s.lastSeen))*s.speed, float64(24*time.Hour)))
	s.lastSeen = now
	for ; owed > 0 && time.Since(now) < 50*time.Millisecond; owed -= time.Second {
		s.commands.Advance(min(owed, time.Second))
	}
}

func (s *server) talk(ctx context.Context, conn net.Conn) {
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	s.mu.Lock()
	session := s.commands.Open()
	s.mu.Unlock()
	c := &connection{conn: conn, server: s}
	defer func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		session.Close()
	}()
	defer c.finish()

	for requests := newReader(c); !session.Quit && len(c.replies) <= maxPendingBytes; {
		words, err := requests.next()
		if problem, ok := errors.AsType[protocolError](err); ok {
			reply := command.Failure("ERR " + problem.Error())
			c.replies, c.misread = appendReply(c.replies, &reply, false), true
		}
		if err != nil || len(words) > 0 && isHTTP(words[0]) {
			return
		}
		if len(words) > 0 {
			c.lock()
			reply := session.Do(words)
			c.replies = appendReply(c.replies, &reply, session.Protocol == 3)
		}
	}
}

// isHTTP spots a web page's request to a loopback port, whose body would read as inline commands.
func isHTTP(word string) bool {
	return strings.EqualFold(word, "post") || strings.EqualFold(word, "host:")
}

// A connection holds the engine for as long as it has requests in hand, and lets go of it and
// sends its replies whenever it must wait for more.
type connection struct {
	conn    net.Conn
	server  *server
	locked  bool
	misread bool
	replies []byte

	// A client may send a long pipeline before it reads anything, so replies that the socket
	// will not take are left to a goroutine.
	mu      sync.Mutex
	backlog []byte
	sending sync.WaitGroup
	busy    bool
}

func (c *connection) lock() {
	if !c.locked {
		c.server.mu.Lock()
		if c.locked = true; c.server.speed > 0 {
			c.server.followWall()
		}
	}
}

func (c *connection) Read(p []byte) (int, error) {
	if err := c.flush(); err != nil {
		return 0, err
	}
	return c.conn.Read(p)
}

func (c *connection) flush() error {
	if c.locked {
		c.locked = false
		c.server.mu.Unlock()
	}
	unsent := c.replies
	if c.replies = c.replies[:0]; cap(unsent) > 1<<20 {
		c.replies = nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.backlog)+len(unsent) > maxPendingBytes {
		return errors.Join(c.conn.Close(), io.ErrShortWrite)
	}
	if !c.busy && len(unsent) > 0 {
		// A connection that has failed says so at the next read.
		_ = c.conn.SetWriteDeadline(time.Now().Add(5 * time.Millisecond))
		n, _ := c.conn.Write(unsent)
		unsent = unsent[n:]
	}
	if c.backlog = append(c.backlog, unsent...); len(c.backlog) > 0 && !c.busy {
		c.busy = true
		_ = c.conn.SetWriteDeadline(time.Time{})
		c.sending.Go(c.sendBacklog)
	}
	return nil
}

func (c *connection) sendBacklog() {
	for {
		c.mu.Lock()
		next := c.backlog
		c.backlog, c.busy = nil, len(next) > 0
		if c.mu.Unlock(); len(next) == 0 {
			return
		}
		if _, err := c.conn.Write(next); err != nil {
			c.conn.Close()
		}
	}
}

// finish sends the last replies. Closing with input unread would reset the connection, and could
// lose the error that explains why.
func (c *connection) finish() {
	_ = c.flush() // it is closing anyway
	c.sending.Wait()
	if half, ok := c.conn.(interface{ CloseWrite() error }); ok && c.misread && half.CloseWrite() == nil {
		_ = c.conn.SetReadDeadline(time.Now().Add(time.Second))
		_, _ = io.Copy(io.Discard, c.conn)
	}
}
