package parquet

import "github.com/parquet-go/parquet-go/encoding/thrift"

// decodeThrift reads a structure from the start of data and returns its size. The result refers to data.
func decodeThrift(data []byte, into any) (int, error) {
	reader := new(thrift.CompactProtocol).NewReaderFromBytes(data)
	err := thrift.NewDecoder(reader).Decode(into)
	return reader.BytesRead(), err
}

func encodeThrift(value any) ([]byte, error) {
	return thrift.Marshal(new(thrift.CompactProtocol), value)
}
