module example.com/custom

go 1.26.0

require github.com/runnel-etl/runnel v0.0.0

replace github.com/runnel-etl/runnel => ../..
