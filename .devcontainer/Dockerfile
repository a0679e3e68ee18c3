FROM ubuntu:24.04

RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates curl g++ git less python3-pip \
    && rm -rf /var/lib/apt/lists/*

# A volume keeps the toolchain and the build off the host's slow shared folder. It starts as a copy
# of this folder, which is open to all, because the user's id is changed to match the host's.
RUN mkdir --mode=1777 /kernelcraft
ENV KERNELCRAFT_CACHE=/kernelcraft/cache \
    KERNELCRAFT_BUILD_DIR=/kernelcraft/build \
    NVIDIA_DRIVER_CAPABILITIES=compute,utility,video \
    LANG=C.UTF-8

# The course is built at the path where the editor will mount it. COPY keeps the files' times, so
# Ninja finds nothing to do there. On a host with another GPU, ./course sets it up again.
COPY . /workspaces/kernelcraft
RUN umask 0 \
    && bash /workspaces/kernelcraft/course check --help \
    && chmod -R a+rwX /kernelcraft
