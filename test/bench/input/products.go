package input

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
)

// attribute is a key of a product's specification, and the values it can take.
type attribute struct {
	key    string
	values []string
}

// catalogue is the vocabulary that products and criteria share.
type catalogue struct {
	departments, shelves, brands []string
	attributes                   []attribute
}

func newCatalogue() catalogue {
	random := seeded(vocabularySeed)
	c := catalogue{departments: words(random, 12), shelves: words(random, 150), brands: words(random, 2000)}
	for range 60 {
		key := strings.Join(words(random, 1+random.IntN(2)), " ")
		c.attributes = append(c.attributes, attribute{key, words(random, 8+random.IntN(150))})
	}
	return c
}

// words invents capitalised words of two or three syllables.
func words(random *rand.Rand, count int) []string {
	onsets := strings.Fields("b br c ch d f fl g gr h j k l m n p pl r s sh st t tr v w z")
	rhymes := strings.Fields("a an ar e el en er i in is o on or u um y")
	invented := make([]string, count)
	for i := range invented {
		word := ""
		for range 2 + random.IntN(2) {
			word += pick(random, onsets) + pick(random, rhymes)
		}
		invented[i] = strings.ToUpper(word[:1]) + word[1:]
	}
	return invented
}

func pick[T any](random *rand.Rand, from []T) T { return from[random.IntN(len(from))] }

func writeProducts(folder string, rows int) error {
	const header = "product_id\tname\tcategory_tree\tprice\tspecification"
	random, c := seeded(productSeed), newCatalogue()
	return writeRows(filepath.Join(folder, "products.tsv"), header, rows, func(line []byte, row int) []byte {
		brand, shelf := pick(random, c.brands), pick(random, c.shelves)
		line = fmt.Appendf(line, "%d\t%s %s %05X\t", row+1, brand, shelf, random.IntN(1<<20))
		line = fmt.Appendf(line, "%s >> %s >> %s %s\t", pick(random, c.departments), shelf, brand, shelf)
		line = append(appendMoney(line, 100+skewed(random, 2_000_000)), '\t')
		return c.appendSpecification(line, random)
	})
}

// appendSpecification appends about 400 bytes like {"k":"Key","v":"One, Two"}, {"k":"Size","v":"120 cm"}.
func (c catalogue) appendSpecification(line []byte, random *rand.Rand) []byte {
	for range 7 + random.IntN(7) {
		a := c.attributes[skewed(random, len(c.attributes))]
		line = append(append(append(line, `{"k":"`...), a.key...), `","v":"`...)
		line = append(line, pick(random, a.values)...)
		for random.IntN(4) == 0 {
			line = append(append(line, ", "...), pick(random, a.values)...)
		}
		line = append(line, `"}, `...)
	}
	return fmt.Appendf(line, `{"k":"Size","v":"%d cm"}`, 1+random.IntN(500))
}
