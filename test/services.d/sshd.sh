# OpenSSH, run as the current user, who alone may log in, with a key made here, and only for SFTP.
# shellcheck shell=bash disable=SC2154 # common.bash sets the variables.

sshd_port=$((first_port + 30))
sshd_debian=$cache/openssh-debian

# Sets sshd_program: the system's, or one unpacked from Debian's package.
sshd_install() {
	need ssh-keygen openssh-client
	sshd_program=$(PATH=$PATH:/usr/sbin command -v sshd) && return
	[[ -e $sshd_debian/.installed ]] || { debian_lists openssh-server && debian_unpack "$sshd_debian" openssh-server libwrap0; } ||
		fail "sshd is missing; run 'sudo apt-get update' and try again, or install openssh-server"
	sshd_program=$sshd_debian/usr/sbin/sshd
}

sshd_start() {
	local key type helper option options=() command=("$sshd_program" -f "$state/sshd_config")
	for key in host_ecdsa:ecdsa host_ed25519:ed25519 user_key:ed25519; do
		type=${key#*:} key=$state/${key%:*}
		[[ -e $key ]] || ssh-keygen -q -t "$type" -N '' -C runnel-test -f "$key"
	done
	# Only the key that Go ranks lower is known, so a client must ask for it.
	echo "[127.0.0.1]:$sshd_port $(<"$state/host_ed25519.pub")" >"$state/known_hosts"
	mkdir -p "$state/files"
	cat >"$state/sshd_config" <<-EOF
		ListenAddress 127.0.0.1:$sshd_port
		HostKey "$state/host_ecdsa"
		HostKey "$state/host_ed25519"
		AuthorizedKeysFile "$state/user_key.pub"
		AllowUsers $(id -un)
		AuthenticationMethods publickey
		StrictModes no
		PidFile none
		MaxStartups 100
		DisableForwarding yes
		Subsystem sftp internal-sftp
		ForceCommand internal-sftp
	EOF
	if [[ $sshd_program == "$sshd_debian"/* ]]; then
		command=(env LD_LIBRARY_PATH="$(dirname "$(find "$sshd_debian" -name libwrap.so.0)")" "${command[@]}")
		for helper in Session:session Auth:auth; do
			options+=("Sshd${helper%:*}Path=$sshd_debian/usr/lib/openssh/sshd-${helper#*:}")
		done
	fi
	[[ $(id -u) != 0 ]] || sshd_prepare_for_root
	# Only newer versions know these. Tests fail to log in on purpose, and must not be shut out for it.
	for option in "${options[@]}" PerSourcePenalties=no; do
		[[ $("${command[@]}" -t -o "$option" 2>&1) == *'Bad configuration option'* ]] || command+=(-o "$option")
	done
	launch sshd "${command[@]}" -D -e
}

# Run by root, as in a container, sshd needs the empty folder and the account that its package would have made.
sshd_prepare_for_root() {
	mkdir -p /run/sshd
	id sshd &>/dev/null && return
	say "adding the system account sshd, which cannot log in"
	useradd --system --no-create-home --home-dir /run/sshd --shell /usr/sbin/nologin sshd
}

sshd_answers() {
	connect "$sshd_port" && [[ $(reply) == 5353482d* ]] # "SSH-"
}

sshd_env() {
	publish RUNNEL_TEST_SFTP "sftp://$(id -un)@127.0.0.1:$sshd_port$state/files"
	publish RUNNEL_TEST_SFTP_KEY "$state/user_key"
	publish RUNNEL_TEST_SFTP_KNOWN_HOSTS "$state/known_hosts"
}
