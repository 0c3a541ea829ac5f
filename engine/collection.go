package engine

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/ttlsim/ttlsim/engine/internal/slots"
	"github.com/ttlsim/ttlsim/engine/profile"
)

// A Collection is a set, a hash or a sorted set.
//
// Changes come in batches, as commands make them: after any, call Done before using the engine
// for anything else.
type Collection struct {
	header
	small    slots.Small
	firstFew [12]queued // the start of order

	table    dict // the real hashtable, once there is one
	ttlTable dict // Valkey's table of the members with a TTL
}

// header is the part of a Collection that starts afresh when it is reused.
type header struct {
	db     *DB
	key    Key
	object *Object
	weight int64
	id     uint32

	members  slots.Table
	order    queue // the members with a deadline or score
	contents profile.Contents
	counted  int64 // members, as the class's counter has them
	serial   uint64

	listing
}

// NewCollection stores an empty collection, replacing any key that is there. A key without a
// real name gives only the name's length.
func (db *DB) NewCollection(k Key, kind profile.Kind, name string, nameLen int64, deadline Millis) *Collection {
	e := db.e
	id, c := e.collections.take()
	c.header = header{
		db: db, key: k, id: id, weight: e.classes[k.class].weight, order: queue{heap: c.firstFew[:0]},
		contents: profile.Contents{Kind: kind, Encoding: profile.Listpack},
		listedAt: Never, wantedAt: Never,
	}
	c.members.Reset(&c.small)
	if kind == profile.Set {
		c.contents.Encoding = profile.Intset
	}
	c.object = db.putObject(k, Object{Name: name, nameLen: nameLen, deadline: deadline, members: c})
	return c
}

// touch reads what expiry first needs of a collection, so that several can be loaded at once.
func (c *Collection) touch() uint64 {
	return uint64(c.weight+int64(len(c.order.heap))+c.contents.Members+int64(c.listedAt)+c.firstFew[0].rank+c.firstFew[4].rank) + c.small.Touch()
}

// Kind returns the collection's type.
func (c *Collection) Kind() profile.Kind { return c.contents.Kind }

// Len returns the number of members, dead ones too.
func (c *Collection) Len() int64 { return c.contents.Members }

// Reserve prepares an empty collection for that many members, which may have TTLs. It changes
// only how fast they go in.
func (c *Collection) Reserve(members int64, timed bool) {
	if c.members.Reserve(int(members)); timed {
		c.order.reserve(int(members))
	}
}

// Prefetch notes a member that will soon be needed, for Engine.Fetch.
func (c *Collection) Prefetch(id MemberID) { c.db.e.prefetch.Add(c.members.Home(id.pos)) }

// Stored finds a member, dead or not, and changes nothing.
func (c *Collection) Stored(id MemberID) (Member, bool) {
	ref, ok := c.members.Find(id.pos)
	return Member{c, ref}, ok
}

// Peek is Stored as a command does it: any lookup helps a rehash along.
func (c *Collection) Peek(id MemberID) (Member, bool) {
	if c.table.step(1) {
		c.table.measure(c.rules())
		c.remeasure()
	}
	return c.Stored(id)
}

// Lookup finds a live member. Redis deletes a dead one on the way; Valkey leaves it.
func (c *Collection) Lookup(id MemberID) (Member, bool) {
	m, ok := c.Peek(id)
	if ok && m.Dead() {
		if !c.db.e.profile.Members.Sampled {
			c.Remove(m, ByRead)
		}
		return Member{}, false
	}
	return m, ok
}

// Put stores a member without a real name, replacing any that is there. The score is for sorted sets.
func (c *Collection) Put(id MemberID, shape MemberShape, score float64, deadline Millis) {
	c.put(id, shape, MemberText{Score: score}, deadline)
}

// PutNamed is Put for a member with real content.
func (c *Collection) PutNamed(text MemberText, deadline Millis) {
	c.put(c.db.e.NamedMember(text.Name), namedMember, text, deadline)
}

func (c *Collection) put(id MemberID, shape MemberShape, text MemberText, deadline Millis) {
	e := c.db.e
	hasText := shape == namedMember || c.contents.Kind == profile.SortedSet
	if hasText {
		c.members.UseSides()
	}
	item := slots.Slot{Pos: id.pos, Meta: deadlineMeta(deadline) | uint64(shape)}
	ref, added := c.members.Add(item)
	m := Member{c, ref}
	e.noteChange(c.object)
	c.serial++
	text.Serial = c.serial
	if !added {
		cause := Overwritten
		if m.Dead() && e.profile.Members.Sampled {
			cause = ByWrite
		}
		if m.hasText() {
			text.Serial = m.text().Serial
		}
		c.release(m, cause)
		*ref.Slot() = item
	}
	if hasText {
		var stored *memberText
		ref.Side().Object, stored = e.memberTexts.take()
		*stored = memberText{text, deadline}
	}
	size := m.size()
	c.contents.Count(size, deadline != Never, 1)
	c.fit(size)
	if deadline != Never || c.contents.Kind == profile.SortedSet {
		c.enqueue(m)
	}
}

// SetDeadline gives the member another deadline, or Never.
func (m Member) SetDeadline(deadline Millis) {
	c, size, slot := m.c, m.size(), m.ref.Slot()
	c.db.e.noteChange(c.object)
	c.contents.Count(size, m.hasTTL(), -1)
	c.contents.Count(size, deadline != Never, 1)
	slot.Meta = deadlineMeta(deadline) | slot.Meta&(1<<metaShift-1)
	if m.hasText() {
		m.text().deadline = deadline
	}
	// Clearing a hash field's TTL leaves the hash listed until the old deadline.
	c.retimed = c.retimed || deadline != Never || c.contents.Kind == profile.Set
	if deadline != Never {
		c.enqueue(m)
	}
	c.followCounts()
}

func (c *Collection) enqueue(m Member) {
	rank := m.rank()
	c.order.push(queued{rank, uint64(m.ref.Slot().Pos)})
	live := c.contents.Members
	if c.contents.Kind != profile.SortedSet {
		live = c.contents.WithTTL
		c.AllowTTLs()
		c.noteDeadline(Millis(rank))
	}
	if c.order.cluttered(live) {
		c.order.tidy(func(q queued) bool { _, ok := c.holder(q); return ok })
	}
}

// holder returns the member that a queue entry is for, if the entry still holds.
func (c *Collection) holder(q queued) (Member, bool) {
	ref, ok := c.members.Find(slots.Pos(q.id))
	m := Member{c, ref}
	return m, ok && m.rank() == q.rank
}

// first returns the member with the earliest deadline or lowest score.
func (c *Collection) first() (Member, bool) {
	for ; c.order.len() > 0; c.order.pop() {
		if m, ok := c.holder(c.order.lowest()); ok {
			return m, true
		}
	}
	return Member{}, false
}

// Remove deletes a member. Causes up to ByScan count it as expired.
func (c *Collection) Remove(m Member, cause Cause) {
	c.release(m, cause)
	c.members.Delete(m.ref)
	c.followCounts()
}

func (c *Collection) release(m Member, cause Cause) {
	e := c.db.e
	e.notePeak()
	e.noteChange(c.object)
	if cause <= ByScan {
		e.stats.ExpiredMembers += c.weight
	}
	if cause == ByCycle {
		e.stats.ExpiredMembersActive += c.weight
	}
	size := m.size()
	if e.onRemove != nil {
		e.onRemove(m.removal(size, cause))
	}
	c.contents.Count(size, m.hasTTL(), -1)
	m.dropText()
}

func (m Member) dropText() {
	if m.hasText() {
		*m.text() = memberText{}
		m.c.db.e.memberTexts.give(m.ref.Side().Object)
	}
}

// RemoveDead deletes up to limit members whose deadline is before cutoff, earliest first, and
// returns how many that was.
func (c *Collection) RemoveDead(cutoff Millis, limit int64, cause Cause) int64 {
	due := &c.db.e.dueMembers
	removed := int64(0)
	for removed < limit && Millis(c.order.lowest().rank) < cutoff {
		batch := due[:0]
		for int64(len(batch)) < min(limit-removed, gatherChunk) && Millis(c.order.lowest().rank) < cutoff {
			batch = append(batch, c.order.pop())
		}
		if len(batch) > 2 {
			for _, q := range batch {
				c.Prefetch(MemberID{slots.Pos(q.id)})
			}
			c.db.e.Fetch()
		}
		for _, q := range batch {
			if m, ok := c.holder(q); ok {
				c.Remove(m, cause)
				removed++
			}
		}
	}
	return removed
}

// Done ends a batch of changes. A collection left empty is deleted, and must not be used again.
func (c *Collection) Done() {
	c.remeasure()
	c.db.e.classes[c.key.class].Members += (c.contents.Members - c.counted) * c.weight
	c.counted = c.contents.Members
	if c.counted > 0 {
		c.relist()
		return
	}
	en, _ := c.db.find(c.key.pos)
	c.db.remove(en, Deleted)
}

func (c *Collection) remeasure() {
	before := c.object.bytes
	c.object.measure(c.db.e)
	c.db.e.addBytes(c.key.class, (c.object.bytes-before)*c.weight)
}

// drop frees the collection along with its key, and returns the bytes of its dead members.
func (c *Collection) drop(cause Cause) (deadBytes int64) {
	e := c.db.e
	if c.contents.WithTTL > 0 {
		deadBytes = c.reportDead(cause)
	}
	if c.members.HasSides() {
		for m := range c.All() {
			m.dropText()
		}
	}
	e.classes[c.key.class].Members -= c.counted * c.weight
	c.unlist()
	c.members, c.order = slots.Table{}, queue{}
	if !c.Compact() {
		c.table, c.ttlTable = dict{}, dict{}
	}
	e.collections.give(c.id)
	return deadBytes
}

func (c *Collection) reportDead(cause Cause) (bytes int64) {
	for m := range c.dead() {
		r := m.removal(m.size(), cause)
		if bytes += r.Bytes; c.db.e.onRemove != nil {
			c.db.e.onRemove(r)
		}
	}
	return bytes
}

// All yields every member, dead ones too. The collection must not change meanwhile.
func (c *Collection) All() iter.Seq[Member] { return c.before(^uint64(0)) }

func (c *Collection) dead() iter.Seq[Member] {
	if c.contents.WithTTL == 0 || Millis(c.order.lowest().rank) >= c.db.e.now {
		return noMembers
	}
	return c.before(metaAt(c.db.e.now))
}

func (c *Collection) before(meta uint64) iter.Seq[Member] {
	return func(yield func(Member) bool) {
		for ref := range c.members.Before(meta) {
			if !yield(Member{c, ref}) {
				return
			}
		}
	}
}

// Lowest returns the member of a sorted set that has the lowest score.
func (c *Collection) Lowest() (Member, bool) { return c.first() }

// UpToScore returns the members of a sorted set whose score is at most limit, by score and name.
func (c *Collection) UpToScore(limit float64) []Member {
	var members []Member
	c.order.upTo(scoreRank(limit), func(q queued) bool {
		if m, ok := c.holder(q); ok {
			members = append(members, m)
		}
		return true
	})
	slices.SortFunc(members, func(a, b Member) int {
		return cmp.Or(cmp.Compare(a.rank(), b.rank()), strings.Compare(a.text().Name, b.text().Name), cmp.Compare(a.ID().pos, b.ID().pos))
	})
	return slices.Compact(members)
}

// Random returns any member, dead or not.
func (c *Collection) Random() Member {
	var window [gatherChunk]slots.Slot
	rng := c.db.e.rng
	n := c.members.Gather(window[:], c.db.e.randomPos(), end)
	n += c.members.Gather(window[n:min(len(window), c.members.Len())], 0, end)
	ref, _ := c.members.Find(window[rng.IntN(n)].Pos)
	return Member{c, ref}
}

// Scan returns about count members from cursor on, dead ones too, and the next cursor. A compact
// collection is returned whole.
func (c *Collection) Scan(cursor uint64, count int) ([]Member, uint64) {
	if c.Compact() {
		return slices.Collect(c.All()), 0
	}
	found := make([]slots.Slot, min(count, c.members.Len())+1)
	n, next := c.members.Gather(found, slots.Pos(cursor), end), uint64(0)
	if n == len(found) {
		n--
		next = uint64(found[n].Pos)
	}
	members := make([]Member, n)
	for i := range members {
		ref, _ := c.members.Find(found[i].Pos)
		members[i] = Member{c, ref}
	}
	return members, next
}
