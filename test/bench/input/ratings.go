package input

import (
	"fmt"
	"math"
	"path/filepath"

	"gonum.org/v1/gonum/floats"
)

// writeRatings writes ratings of 1 to 5 stars to learn from, and a tenth as many to
// test on. They come from hidden tastes and noise, and some films are far more popular.
func writeRatings(folder string, rows int) error {
	const seed, tastes, ratingsPerUser, ratingsPerFilm = 41, 6, 50, 250
	random := seeded(seed)
	hidden := func(count int) [][]float64 {
		all := make([][]float64, count)
		for i := range all {
			for range 1 + tastes {
				all[i] = append(all[i], random.NormFloat64())
			}
		}
		return all
	}
	users, films := hidden(rows/ratingsPerUser+1), hidden(rows/ratingsPerFilm+1)
	rating := func(line []byte, _ int) []byte {
		user, film := skewed(random, len(users)), skewed(random, 1+skewed(random, len(films)))
		u, f := users[user], films[film]
		stars := 3.4 + 0.4*(u[0]+f[0]) + 0.3*floats.Dot(u[1:], f[1:]) + 0.5*random.NormFloat64()
		return fmt.Appendf(line, "%d,%d,%d", user, film, int(min(max(math.Round(stars), 1), 5)))
	}
	const header = "user,film,stars"
	if err := writeRows(filepath.Join(folder, "ratings.csv"), header, rows, rating); err != nil {
		return err
	}
	return writeRows(filepath.Join(folder, "held_out.csv"), header, rows/10, rating)
}
