FROM scalecheck-offline-debian
COPY . /
# The masked units would change settings of the machine itself, which a privileged container can reach.
RUN rm -rf /etc/machine-id /var/lib/dbus/machine-id /etc/systemd/system/*.wants && \
    systemctl enable containerd kubelet && \
    systemctl set-default multi-user.target && \
    systemctl mask getty.target systemd-logind systemd-sysctl systemd-binfmt proc-sys-fs-binfmt_misc.automount \
      systemd-modules-load systemd-random-seed systemd-firstboot systemd-repart systemd-journald-audit.socket \
      sys-kernel-debug.mount sys-kernel-tracing.mount sys-kernel-config.mount
ENV container=docker
STOPSIGNAL SIGRTMIN+3
ENTRYPOINT ["/usr/local/bin/entrypoint"]
