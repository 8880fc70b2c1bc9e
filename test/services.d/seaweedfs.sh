# SeaweedFS as an S3 server that checks signatures, with one bucket and no telemetry.
# shellcheck shell=bash disable=SC2154 # common.bash sets the variables.

seaweedfs_version=4.18
seaweedfs_port=$((first_port + 20)) # and the next seven
seaweedfs_bucket=runnel-test
seaweedfs_key=runnel-test-key
seaweedfs_secret=runnel-test-secret

# Puts weed on PATH: from conda-forge, the system, or its makers' release.
seaweedfs_install() {
	local conda=$cache/seaweedfs-$seaweedfs_version release=$cache/seaweedfs-release-$seaweedfs_version
	need curl curl
	if conda_install "$conda" seaweedfs=$seaweedfs_version; then
		PATH=$conda/bin:$PATH
	elif ! have weed; then
		[[ -e $release/.installed ]] || seaweedfs_download "$release" || fail "SeaweedFS is missing; put weed on PATH, or install micromamba"
		PATH=$PATH:$release
	fi
}

seaweedfs_download() {
	local platform
	platform=$(go env GOHOSTOS)_$(go env GOHOSTARCH)
	say "downloading SeaweedFS $seaweedfs_version"
	mkdir -p "$1" &&
		curl -fsSL "https://github.com/seaweedfs/seaweedfs/releases/download/$seaweedfs_version/$platform.tar.gz" | tar -xzC "$1" &&
		touch "$1/.installed"
}

# The server has sockets at fixed paths in /tmp. It leaves them there, and another user's server could not replace them.
seaweedfs_tidy() {
	local port
	for ((port = seaweedfs_port; port < seaweedfs_port + 8; port++)); do
		rm -f /tmp/seaweedfs-*-"$port".sock || return 1
	done
}

seaweedfs_start() {
	local part port=$seaweedfs_port ports=()
	seaweedfs_tidy || fail "another user's SeaweedFS left those sockets; have them removed, or set RUNNEL_SERVICES_INSTANCE to another number"
	for part in s3 master volume filer; do
		ports+=("-$part.port=$port" "-$part.port.grpc=$((port + 1))")
		port=$((port + 2))
	done
	mkdir -p "$state/data"
	cat >"$state/s3.json" <<-EOF
		{"identities": [{
		  "name": "runnel", "actions": ["Admin", "Read", "Write", "List"],
		  "credentials": [{"accessKey": "$seaweedfs_key", "secretKey": "$seaweedfs_secret"}]
		}]}
	EOF
	launch seaweedfs env HOME="$state" TMPDIR="$state" AWS_EC2_METADATA_DISABLED=true weed server -dir="$state/data" \
		-ip=127.0.0.1 -ip.bind=127.0.0.1 "${ports[@]}" -master.telemetry=false -master.peers=none \
		-master.volumeSizeLimitMB=1024 -volume.max=32 -volume.minFreeSpace=256MiB -volume.preStopSeconds=0 \
		-s3 -s3.config="$state/s3.json" -s3.iam=false -s3.port.iceberg=0
}

# The port opens before data can be stored, so this makes the bucket and writes to it.
seaweedfs_answers() {
	local bucket=http://127.0.0.1:$seaweedfs_port/$seaweedfs_bucket
	local put=(curl --silent --noproxy '*' --max-time 10 --output /dev/null --request PUT --user "$seaweedfs_key:$seaweedfs_secret"
		--aws-sigv4 aws:amz:us-east-1:s3 --header 'x-amz-content-sha256: UNSIGNED-PAYLOAD')
	"${put[@]}" "$bucket" && "${put[@]}" --fail --header 'Content-Type: text/plain' --data-binary ready "$bucket/ready"
}

seaweedfs_env() {
	publish RUNNEL_TEST_S3 "s3://$seaweedfs_bucket"
	publish AWS_ENDPOINT_URL_S3 "http://127.0.0.1:$seaweedfs_port"
	publish AWS_REGION us-east-1
	publish AWS_ACCESS_KEY_ID "$seaweedfs_key"
	publish AWS_SECRET_ACCESS_KEY "$seaweedfs_secret"
	publish AWS_SESSION_TOKEN ""
	publish AWS_EC2_METADATA_DISABLED true
}
