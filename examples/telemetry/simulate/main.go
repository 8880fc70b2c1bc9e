// Command simulate sends the telemetry of made-up vehicles to Kafka, faults and all.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
)

// Each vehicle reports every so many seconds.
const reportSeconds = 2

type vehicle struct {
	name   string
	kmh    float64
	cruise float64
}

// drive moves the vehicle on to a time, and returns its report.
func (v *vehicle) drive(at time.Time, random *rand.Rand) *kgo.Record {
	if random.IntN(20) == 0 {
		v.cruise = []float64{0, 30, 50, 80, 120}[random.IntN(5)]
	}
	from, eagerness := v.kmh, 5+25*random.Float64()
	v.kmh = max(0, from+min(max(v.cruise-from, -25), eagerness)+random.NormFloat64())
	name, to, end := v.name, fmt.Sprintf("%.1f", v.kmh), "}"
	switch random.IntN(100) {
	case 0:
		to = "-1" // The sensor gave nothing.
	case 1:
		to = "6553.5" // Or nonsense.
	case 2:
		end = "" // The message was cut short.
	case 3:
		name = strings.ToLower(name) + " "
	}
	value := fmt.Appendf(nil, `{"at":%q,"seconds":%d,"speed":{"from":%.1f,"to":%s}%s`, at.Format(time.RFC3339), reportSeconds, from, to, end)
	return &kgo.Record{Key: []byte(name), Value: value}
}

func main() {
	broker := flag.String("broker", "kafka://127.0.0.1:9092", "a Kafka broker")
	topic := flag.String("topic", "telemetry", "the topic, which is created if need be")
	vehicles := flag.Int("vehicles", 20, "the size of the fleet")
	past := flag.Duration("past", 10*time.Minute, "how long the fleet has been driving; those reports are sent at once")
	live := flag.Bool("live", true, "then go on in real time, until interrupted")
	flag.Parse()
	client, err := kgo.NewClient(kgo.SeedBrokers(strings.TrimPrefix(*broker, "kafka://")), kgo.DefaultProduceTopic(*topic))
	if err == nil {
		err = simulate(context.Background(), client, *topic, make([]vehicle, *vehicles), *past, *live)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func simulate(ctx context.Context, client *kgo.Client, topic string, fleet []vehicle, past time.Duration, live bool) error {
	if _, err := kadm.NewClient(client).CreateTopic(ctx, 4, -1, nil, topic); err != nil && !errors.Is(err, kerr.TopicAlreadyExists) {
		return fmt.Errorf("create the topic: %w", err)
	}
	for i := range fleet {
		fleet[i] = vehicle{name: fmt.Sprintf("VAN-%03d", i+1), cruise: 50}
	}
	random, sent, start := rand.New(rand.NewPCG(1, 2026)), kgo.AbortingFirstErrPromise(client), time.Now().UTC()
	for at := start.Add(-past); live || at.Before(start); at = at.Add(reportSeconds * time.Second) {
		time.Sleep(time.Until(at))
		for i := range fleet {
			client.Produce(ctx, fleet[i].drive(at, random), sent.Promise())
		}
		if at.After(start) && sent.Err() != nil {
			break
		}
	}
	return sent.Err()
}
