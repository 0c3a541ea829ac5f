package engine_test

import (
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/ttlsim/ttlsim/engine"
	"github.com/ttlsim/ttlsim/engine/config"
	"github.com/ttlsim/ttlsim/engine/profile"
)

// A dead key stays until the cycle, or a client, comes upon it.
func Example() {
	release, _, _ := profile.Find("redis-7.4")
	e := engine.New(engine.Options{Profile: release, Config: config.Default(&release), Rand: rand.New(rand.NewPCG(1, 2)), Start: time.Hour})
	db, class := e.DB(0), e.AddClass(false)
	shape := e.StringShape(class, 12, profile.Text{Len: 100})
	for n := range uint64(100_000) {
		db.Set(e.Numbered(class, n), shape, e.Now()+3_600_000)
	}
	code := e.Named(class, "code:1")
	db.Set(code, shape, e.Now()+1000)

	e.AdvanceTo(e.Time() + 5*time.Second)
	fmt.Println("DBSIZE", db.Len())
	_, found := db.Lookup(code, engine.Read)
	fmt.Println("found", found, "DBSIZE", db.Len())
	// Output:
	// DBSIZE 100001
	// found false DBSIZE 100000
}
