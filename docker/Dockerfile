FROM python:3.12-slim AS build
WORKDIR /source
COPY . .
RUN python -m venv /opt/facelearn \
    && /opt/facelearn/bin/pip install --no-cache-dir --constraint constraints.txt ".[mqtt,onvif,postgres]" \
    && /opt/facelearn/bin/pip uninstall --yes pip

FROM python:3.12-slim
COPY --from=build /opt/facelearn /opt/facelearn
COPY docker/health.py /opt/health.py
# Under a read-only root, numba's cache falls back to the home folder, and temporary files to the working one.
ENV PATH=/opt/facelearn/bin:$PATH \
    HOME=/data \
    NUMBA_CACHE_DIR=/var/cache/facelearn \
    FACELEARN_DATA_DIR=/data \
    FACELEARN_HOST=0.0.0.0
RUN useradd --uid 1000 --home-dir /data --no-create-home facelearn
# Any --user may write both folders: numba does not even read a cache that it cannot write. The service makes its
# files in /data for their owner alone. On another kind of processor than the builder's, the kernels are compiled again.
RUN python -c "from facelearn.models.artmap import kernels; from facelearn.models.isvm_learnpp import svm_kernels; kernels.warm_up(); svm_kernels.warm_up()" \
    && chmod -R a+rwX /var/cache/facelearn \
    && chmod a+r /opt/health.py \
    && install --directory --mode 1777 /data
USER 1000
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=15s --timeout=10s --start-period=120s CMD ["python", "/opt/health.py"]
ENTRYPOINT ["facelearn"]
CMD ["serve"]
