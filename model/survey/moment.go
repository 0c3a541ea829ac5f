package survey

import "github.com/ttlsim/ttlsim/engine"

// A dump's time is rounded down to the second. Where TTLs are short, many keys lapse in the part of
// a second that it leaves out, and would be counted as live.

// allowForTheSecond moves the census on to the moment at which the dump was really saved.
func (s *Survey) allowForTheSecond(rounded bool) {
	for _, p := range s.Parts {
		s.DeadRange[0] += p.DeadKeys
		s.DeadRange[1] += p.DeadKeys + int64(p.Left.Sorted().Below(1000))
	}
	millis, known := s.partOfASecond()
	if !rounded || s.SavedAt == 0 {
		millis, known = 0, true
	}
	dead := s.DeadRange[0]
	for _, p := range s.Parts {
		if lapsed := p.Advance(millis); millis > 0 {
			first := &s.Upcoming[0]
			first.Keys, first.Members, first.Bytes = first.Keys-lapsed.DeadKeys, first.Members-lapsed.DeadMembers, max(0, first.Bytes-lapsed.DeadBytes)
			dead += lapsed.DeadKeys
		}
	}
	if known {
		s.SavedAt, s.DeadRange = s.SavedAt+engine.Millis(millis), [2]int64{dead, dead}
	} else if 50*(s.DeadRange[1]-s.DeadRange[0]) > dead {
		s.assume("The dump's time is rounded down to the second, and is taken as half a second on. From %d to %d keys may be dead.", s.DeadRange[0], s.DeadRange[1])
	}
}

// partOfASecond returns the milliseconds that the dump's time leaves out, and whether anything shows
// them. An INFO of the same second was taken just before or after. And where keys are written all the
// time with one TTL, of whole seconds, the latest deadline is that long after the dump.
func (s *Survey) partOfASecond() (millis int64, known bool) {
	const leastPerSecond, slack = 20, 50
	millis = int64(s.Info.Numbers["server_time_usec"]/1000) - int64(s.SavedAt)
	if known = millis >= 0 && millis < 1000; !known {
		millis = 500
	}
	edge, busiest := int64(0), 0.0
	for _, p := range s.Parts {
		left := p.Left.Sorted()
		all := left.Total()
		span := float64(all.High)
		if all.Low > 1000 || span < 1000 {
			continue
		}
		stretch := span / 10
		perSecond := 1000 * (all.Count - left.Below(span-stretch)) / stretch
		if sharp := perSecond >= 0.7*1000*all.Count/span; sharp && perSecond > max(busiest, leastPerSecond) {
			edge, busiest = all.High%1000, perSecond
		}
	}
	// An edge just short of a whole second may be one just past it, with no key in the last moments.
	if ambiguous := float64(1000-edge) < 5000/busiest; busiest == 0 || known && (edge < millis-slack || ambiguous && millis < 2*slack) {
		return millis, known
	}
	return edge, true
}
