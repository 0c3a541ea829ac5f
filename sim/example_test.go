package sim_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/ttlsim/ttlsim/model"
	"github.com/ttlsim/ttlsim/sim"
)

func ExampleRun() {
	doc, err := model.Read("example", strings.NewReader(`
server: redis-7.4
duration: 5m
workloads:
  - {name: token, writes: 2000, value: 100, ttl: 30s}`))
	if err != nil {
		log.Fatal(err)
	}
	scenario, err := doc.Scenario()
	if err != nil {
		log.Fatal(err)
	}
	result, err := sim.Run(context.Background(), scenario, sim.Options{Seed: 1, Runs: 10})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("about %.1f of the keys are dead\n", result.Summary.Mean.End.ExpiredFraction)
	// Output: about 0.2 of the keys are dead
}
