// Command generate writes the example's input: a tar of users and their reviews, as NDJSON.
package main

import (
	"archive/tar"
	"bufio"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"os"
	"path/filepath"
	"time"
)

type object = map[string]any

// A member makes the same records each time that it is called.
type member func(users int, emit func(object))

var (
	cities   = []string{"Lisbon", "Kraków", "Osaka", "Accra", "Lima"}
	opinions = []string{"Would buy again.", "It says \"waterproof\".\nIt is not.", "Très bien 👍", "Arrived late, works well."}
	epoch    = time.Date(2022, time.January, 1, 0, 0, 0, 0, time.UTC)
)

// firstID is too large for a float to tell one id from the next.
const firstID int64 = 1 << 60

func main() {
	users := flag.Int("users", 100_000, "how many users there are; each has 0 to 10 reviews")
	path := flag.String("o", "in/reviews.tar", "the file to write")
	flag.Parse()
	if err := writeArchive(*path, *users); err != nil {
		log.Fatal(err)
	}
}

func eachUser(users int, emit func(object)) {
	for user := range users {
		record := object{"id": firstID + int64(user), "name": fmt.Sprint("user", user)}
		if user%10 != 0 {
			record["address"] = object{"city": cities[user%len(cities)], "floor": user % 7}
		}
		emit(record)
	}
}

func eachReview(users int, emit func(object)) {
	const fourYears = 4 * 365 * 24 * 60 * 60
	random, id := rand.New(rand.NewPCG(1, 2)), 0
	for user := range users {
		for range random.IntN(11) {
			id++
			emit(object{
				"id": id, "user": object{"id": firstID + int64(user)}, "stars": 1 + random.IntN(5),
				"at":   epoch.Add(time.Duration(random.IntN(fourYears)) * time.Second),
				"text": opinions[random.IntN(len(opinions))], "photos": make([]object, 0),
			})
		}
	}
}

func writeArchive(path string, users int) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return err
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	buffered := bufio.NewWriter(file)
	archive := tar.NewWriter(buffered)
	return errors.Join(
		writeMember(archive, "users.ndjson", eachUser, users), writeMember(archive, "reviews.ndjson", eachReview, users),
		archive.Close(), buffered.Flush(), file.Close())
}

// writeMember makes the records twice, since a tar states a member's size first.
func writeMember(archive *tar.Writer, name string, records member, users int) (err error) {
	var size counter
	write := func(out io.Writer) {
		encoder := json.NewEncoder(out)
		records(users, func(record object) {
			if err == nil {
				err = encoder.Encode(record)
			}
		})
	}
	if write(&size); err == nil {
		err = archive.WriteHeader(&tar.Header{Name: name, Size: int64(size), Mode: 0o644})
	}
	write(archive)
	return err
}

type counter int64

func (c *counter) Write(text []byte) (int, error) {
	*c += counter(len(text))
	return len(text), nil
}
