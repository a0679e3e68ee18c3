# Build this folder, push the image, and name it in the question's info.json.
FROM ubuntu:24.04
COPY . /kernelcraft
RUN bash /kernelcraft/setup.sh
ENTRYPOINT ["/kernelcraft/run.sh"]
