//go:build ignore

// Command generate writes the example's made-up ratings, the same each time.
package main

import (
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"os"
)

const viewers, filmsPerGenre, ratingsPerViewer = 200, 12, 25

var genres = []string{"comedy", "crime", "drama", "horror", "western"}

func main() {
	random, text := rand.New(rand.NewPCG(1, 2026)), []byte("viewer,film,stars\n")
	for viewer := range viewers {
		// Each viewer loves one genre and dislikes the next, and some films are better than others.
		liking := map[int]float64{viewer % len(genres): 1.5, (viewer + 1) % len(genres): -1.5}
		for _, film := range random.Perm(len(genres) * filmsPerGenre)[:ratingsPerViewer] {
			genre, number := film/filmsPerGenre, film%filmsPerGenre
			stars := 2.6 + liking[genre] + float64(number)/filmsPerGenre + random.NormFloat64()/3
			text = fmt.Appendf(text, "v%03d,%s-%02d,%.0f\n", viewer, genres[genre], number+1, min(max(math.Round(stars), 1), 5))
		}
	}
	if err := os.MkdirAll("in", 0o750); err != nil {
		log.Fatal(err)
	}
	if err := os.WriteFile("in/ratings.csv", text, 0o600); err != nil {
		log.Fatal(err)
	}
}
