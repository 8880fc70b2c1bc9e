# What test/services and the service files share.
# shellcheck shell=bash disable=SC2034,SC2154 # Variables cross between those files.

say() { echo "services: $*" >&2; }

fail() {
	say "$*"
	exit 1
}

instance=${RUNNEL_SERVICES_INSTANCE:-0}
[[ $instance =~ ^(0|[1-9][0-9]?)$ ]] || fail "RUNNEL_SERVICES_INSTANCE must be a number from 0 to 99"
node=${RUNNEL_SERVICES_NODE:-}
[[ $node =~ ^[1-9]?$ ]] || fail "RUNNEL_SERVICES_NODE must be a number from 1 to 9"
cache=${XDG_CACHE_HOME:-$HOME/.cache}/runnel
instance_folder=$cache/instance-$instance
certificates=$instance_folder/certificates
first_port=$((21000 + 100 * instance))

have() { command -v "$1" >/dev/null; }

# need PROGRAM PACKAGE
need() { have "$1" || fail "$1 is missing; install it, for example with: sudo apt-get install $2"; }

# publish NAME VALUE
publish() { printf "export %s='%s'\n" "$1" "${2//\'/\'\\\'\'}"; }

# hold_lock DESCRIPTOR FILE makes simultaneous commands take turns, where flock exists.
hold_lock() {
	eval "exec $1>\"\$2\""
	if have flock; then flock "$1"; fi
}

# conda_install FOLDER PACKAGE... fails if there is no conda-like tool or it cannot deliver.
conda_install() {
	local folder=$1 tool
	shift
	[[ -e $folder/.installed ]] && return
	for tool in micromamba mamba conda; do
		have $tool || continue
		say "installing $* with $tool"
		rm -rf "$folder"
		$tool create --quiet --yes --prefix "$folder" --override-channels --channel conda-forge "$@" >&2 || continue
		touch "$folder/.installed"
		return
	done
	return 1
}

# debian_lists PACKAGE fetches package lists of its own if the system's, which only root may update, lack the package.
debian_lists() {
	have apt-get || return
	apt-get download --print-uris "$1" &>/dev/null && return
	say "fetching Debian's package lists"
	mkdir -p "$cache/apt/lists/partial"
	export APT_CONFIG=$cache/apt/apt.conf
	printf 'Dir::State::Lists "%s";\nDir::Cache "%s";\n' "$cache/apt/lists" "$cache/apt" >"$APT_CONFIG"
	apt-get update -qq >&2
}

# debian_unpack FOLDER PACKAGE... unpacks packages without root and without starting anything.
debian_unpack() {
	local folder=$1 archive
	shift
	say "unpacking $# Debian packages"
	rm -rf "$folder" && mkdir -p "$folder/archives" && (cd "$folder/archives" && apt-get download -qq "$@" >&2) || return
	for archive in "$folder"/archives/*.deb; do
		dpkg-deb --extract "$archive" "$folder" || return
	done
	rm -r "$folder/archives"
	touch "$folder/.installed"
}

# use_java puts Java 17 first on PATH.
use_java() {
	local java
	for java in "${JAVA_HOME:+$JAVA_HOME/bin/java}" "$(command -v java)" /usr/lib/jvm/*17*/bin/java; do
		if [[ -x $java && $("$java" -version 2>&1) == *'version "17'* ]]; then
			PATH=$(dirname "$java"):$PATH
			return
		fi
	done
	conda_install "$cache/java-17" openjdk=17 ||
		fail "Java 17 is missing; install it, for example with: sudo apt-get install openjdk-17-jre-headless"
	export JAVA_HOME=$cache/java-17/lib/jvm
	PATH=$JAVA_HOME/bin:$PATH
}

# maven_install FOLDER GROUP ARTIFACT VERSION collects a library's jars.
maven_install() {
	[[ -e $1/.installed ]] && return
	if ! have mvn && conda_install "$cache/maven" maven openjdk=17; then PATH=$PATH:$cache/maven/bin; fi
	need mvn maven
	say "installing $3 $4 with Maven"
	mkdir -p "$1"
	cat >"$1/pom.xml" <<-EOF
		<project>
		  <modelVersion>4.0.0</modelVersion>
		  <groupId>runnel</groupId><artifactId>services</artifactId><version>1</version>
		  <dependencies>
		    <dependency><groupId>$2</groupId><artifactId>$3</artifactId><version>$4</version></dependency>
		  </dependencies>
		</project>
	EOF
	mvn --quiet --batch-mode --file "$1/pom.xml" -DoutputDirectory="$1" \
		org.apache.maven.plugins:maven-dependency-plugin:3.11.0:copy-dependencies >&2
	touch "$1/.installed"
}

# make_certificates writes ca.pem, and a .pem and .key each for "server" and "client".
make_certificates() (
	[[ -e $certificates/client.pem ]] && return
	need openssl openssl
	mkdir -p "$certificates" && cd "$certificates" || return
	printf '%s\n' '[req]' 'distinguished_name=leaf' '[ca]' 'basicConstraints=critical,CA:true' \
		'[leaf]' 'subjectAltName=IP:127.0.0.1,DNS:localhost' >openssl.cnf
	local name request=(req -config openssl.cnf -newkey rsa:2048 -nodes -sha256)
	openssl "${request[@]}" -x509 -extensions ca -days 3650 -subj /CN=runnel-test-ca -keyout ca.key -out ca.pem 2>openssl.log
	for name in server client; do
		openssl "${request[@]}" -subj "/CN=$name" -keyout $name.key -out $name.csr
		openssl x509 -req -sha256 -in $name.csr -CA ca.pem -CAkey ca.key -CAcreateserial -days 3650 \
			-extfile openssl.cnf -extensions leaf -out $name.pem
	done 2>>openssl.log
)

# launch NAME COMMAND... starts a process of the current service and records its id.
# Its command line must mention $state/: that tells it from a stranger with a recycled id.
launch() {
	local name=$1
	shift
	set -m # A process group of its own keeps it from the caller's Ctrl-C.
	(cd "$state" && exec nohup "$@") </dev/null >"$state/$name.log" 2>&1 9>&- &
	set +m
	echo $! >"$state/$name.pid"
	disown
	while alive $! && ! ours $!; do sleep 0.02; done
}

alive() { [[ $(ps -o stat= -p "$1") =~ ^\ *[^Z\ ] ]]; }

ours() { [[ $(ps -ww -o args= -p "$1") == *"$state/"* ]]; }

# whole succeeds if the current service was launched and all its processes still run.
whole() {
	local file
	for file in "$state"/*.pid; do
		[[ -e $file ]] || return
		# A command line reads as empty for an instant while a start script hands over.
		ours "$(<"$file")" || { sleep 0.1 && ours "$(<"$file")"; } || return
	done
}

# wait_until CHECK... gives up, showing the logs, if the current service dies or takes too long.
wait_until() {
	local deadline=$((SECONDS + 240))
	until whole && ("$@") 2>/dev/null; do
		if ! whole || ((SECONDS > deadline)); then
			tail -n 25 "$state"/*.log >&2
			fail "$service did not start; its logs are in $state"
		fi
		sleep 0.2
	done
}

# connect PORT [ADDRESS] opens descriptor 3 to a loopback port.
connect() { exec 3<>"/dev/tcp/${2:-127.0.0.1}/$1"; }

# reply prints, in hexadecimal, the next packet from descriptor 3.
reply() { dd bs=4096 count=1 <&3 | od -An -v -tx1 | tr -d ' \n'; }

# stop SIGNAL ends the current service's recorded processes and waits for them.
stop() {
	local file pid deadline
	for file in "$state"/*.pid; do
		[[ -e $file ]] || continue
		pid=$(<"$file") deadline=$((SECONDS + 60))
		if ours "$pid"; then
			kill "-$1" "$pid" || true
			while alive "$pid"; do
				((SECONDS < deadline)) || kill -KILL "$pid" || true
				sleep 0.1
			done
		fi
		rm "$file"
		if have "${service}_tidy"; then "${service}_tidy" || true; fi
	done
}
