package census

import (
	"bytes"
	"cmp"
	_ "embed"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// Key names hold tokens, ids and addresses, and none may reach a result. So a family's name has at
// most one word that is not in a list of common ones: its first, if that reads like a word and
// many keys share it. Later words that are not in the list tell families apart, but are numbered.

//go:embed words.txt
var wordList string

var commonWords = func() map[string]bool {
	words := map[string]bool{}
	for word := range strings.FieldsSeq(wordList) {
		words[word], words[word+"s"] = true, true
	}
	return words
}()

var versionWord, capital = regexp.MustCompile(`^v\d$`), regexp.MustCompile(`[A-Z][a-z]`)

func isCommon(word string) bool {
	parts := strings.Fields(strings.ToLower(capital.ReplaceAllString(word, " $0"))) // rateLimit is two
	return versionWord.MatchString(word) || len(parts) > 0 && !slices.ContainsFunc(parts, func(part string) bool { return !commonWords[part] })
}

var unwordly = regexp.MustCompile(`(?i)[^aeiouy]{5}|^[a-f]{5,}$|^.{21}|(?-i:[a-z][A-Z]{2}|[A-Z]{2}[a-z])`)

// readsLikeAWord tells most random letters from words.
func readsLikeAWord(word string) bool {
	vowels := len(word) - len(strings.Map(func(r rune) rune {
		if strings.ContainsRune("aeiouyAEIOUY", r) {
			return -1
		}
		return r
	}, word))
	return !unwordly.MatchString(word) && (len(word) <= 4 || 7*vowels >= len(word))
}

// A prefix is a node in the tree of how key names start.
type prefix struct {
	word, step string // the step is the word with its separators
	common     bool
	parent     *prefix
	children   map[string]*prefix
	rare       int // children whose word is not common
	groups     map[Group]*Tally
}

const (
	maxDepth    = 4
	maxPrefixes = 2048
	// With this many different words in one place, they are names of things and not of families.
	crowd = 48
	// A word that is not common must be shared by this many keys.
	sharedBy = 20
)

func isSeparator(b byte) bool { return strings.IndexByte(":_-./|#= ", b) >= 0 }

func isLetter(b byte) bool { return b|0x20-'a' < 26 }

// firstStep returns a name's first word with its separators, or with none if a number ends the
// name. It returns nothing for any other start.
func firstStep(name []byte) (step []byte) {
	i := 0
	for i < len(name) && i < 2 && (isSeparator(name[i]) || name[i] == '{') {
		i++
	}
	start := i
	for i < len(name) && isLetter(name[i]) {
		i++
	}
	if i == start+1 && name[start] == 'v' && i+1 < len(name) && name[i]-'0' < 10 && isSeparator(name[i+1]) {
		i++
	}
	end := i
	for i < len(name) && i < end+2 && isSeparator(name[i]) {
		i++
	}
	if end == start || end-start > 32 || i == len(name) || i == end && len(bytes.Trim(name[i:], "0123456789")) > 0 {
		return nil
	}
	return name[:i]
}

// A tree sorts keys by how their names start.
type tree struct {
	root     prefix
	prefixes int
}

func (t *tree) find(name []byte) *prefix {
	if at := bytes.IndexByte(name, '@'); at >= 0 { // the words of an address are not a family's
		name = name[:bytes.LastIndexAny(name[:at], ":/|#= ")+2]
	}
	p := &t.root
	for range maxDepth {
		step := firstStep(name)
		if step == nil {
			break
		}
		child := p.children[string(step)]
		if child == nil {
			if child = t.grow(p, step); child == nil {
				break
			}
		}
		p, name = child, name[len(step):]
	}
	return p
}

func (t *tree) grow(p *prefix, step []byte) *prefix {
	word := bytes.TrimFunc(step, func(r rune) bool { return isSeparator(byte(r)) || r == '{' })
	full := p.rare >= crowd || t.prefixes >= maxPrefixes/2
	if t.prefixes >= maxPrefixes || full && !commonWords[string(word)] { // this is on the path of every id
		return nil
	}
	child := &prefix{word: string(word), step: string(step), common: isCommon(string(word)), parent: p}
	if !child.common {
		p.rare++
	}
	if p.children == nil {
		p.children = map[string]*prefix{}
	}
	p.children[child.step] = child
	t.prefixes++
	return child
}

// all returns p and everything below it, deepest first and always in the same order.
func (p *prefix) all() (all []*prefix) {
	for _, step := range slices.Sorted(maps.Keys(p.children)) {
		all = append(all, p.children[step].all()...)
	}
	return append(all, p)
}

func (p *prefix) total() (total Holding) {
	for _, below := range p.all() {
		for _, g := range below.groups {
			total.Add(g.Holding)
		}
	}
	return total
}

func (p *prefix) group(key Group) *Tally {
	g := p.groups[key]
	if g == nil {
		if g = new(Tally); p.groups == nil {
			p.groups = map[Group]*Tally{}
		}
		p.groups[key] = g
	}
	return g
}

// fold gives everything at and below p to its parent.
func (p *prefix) fold() {
	for _, below := range p.all() {
		for key, g := range below.groups {
			p.parent.group(key).Merge(g)
		}
	}
	delete(p.parent.children, p.step)
}

// prune folds the prefixes that are not shared or are names of things, then the least, down to most.
func (t *tree) prune(most int) {
	whole := t.root.total()
	for _, p := range t.root.all() {
		if p.parent == nil {
			continue
		}
		keys := p.total().Keys
		// An id in hexadecimal starts like a word now and then, as in session:db1234.
		accident := isLetter(p.step[len(p.step)-1]) && p.parent.parent != nil && 20*keys < p.parent.total().Keys
		if keys < 2 || accident || !p.common && (keys < sharedBy || p.parent.rare >= crowd/3 && 10*keys < p.parent.total().Keys) {
			p.fold()
		}
	}
	for {
		leaves := slices.DeleteFunc(t.root.all(), func(p *prefix) bool { return len(p.children) > 0 || p.parent == nil })
		if len(leaves) <= most {
			return
		}
		weights := map[*prefix]float64{}
		for _, p := range leaves {
			weights[p] = p.total().ShareOf(whole)
		}
		slices.SortStableFunc(leaves, func(a, b *prefix) int { return cmp.Compare(weights[a], weights[b]) })
		for _, p := range leaves[:len(leaves)-most] {
			p.fold()
		}
	}
}

// name returns what may be shown of the prefix.
func (p *prefix) name() string {
	switch {
	case p.parent == nil:
		return ""
	case p.common || p.parent.parent == nil && readsLikeAWord(p.word):
		return p.parent.name() + p.step
	}
	siblings := slices.DeleteFunc(slices.Sorted(maps.Keys(p.parent.children)), func(step string) bool { return p.parent.children[step].common })
	return p.parent.name() + strings.Replace(p.step, p.word, fmt.Sprintf("#%d", slices.Index(siblings, p.step)+1), 1)
}
